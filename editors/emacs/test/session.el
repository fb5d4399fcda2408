;;; session.el --- A user's session  -*- lexical-binding: t -*-

;; tests/server/test_editors.py runs this, and checks the saved files.
;; With CLANGD set in the environment, it runs beside that program.

(package-initialize)
(add-to-list 'load-path (expand-file-name "../.." load-file-name))
(require 'yalla)
(yalla-setup)
(setq yalla-clangd-command (and (getenv "CLANGD") (list (getenv "CLANGD") "--background-index=false"))
      eglot-sync-connect nil
      jsonrpc-default-request-timeout 120
      make-backup-files nil
      last-nonmenu-event ?\r)           ; or else Eglot looks for a mouse menu
(advice-add 'y-or-n-p :override #'always)

(defun await (what condition)
  (let ((deadline (+ (float-time) 120)) found)
    (while (not (setq found (funcall condition)))
      (when (> (float-time) deadline) (error "Timed out waiting for %s" what))
      (accept-process-output nil 0.05))
    found))

(defun await-diagnostic (pattern)
  ;; Batch mode is never idle, so neither Eglot nor Flymake would act by itself.
  (eglot--signal-textDocument/didChange)
  (await pattern
         (lambda ()
           (flymake-start)
           (seq-find (lambda (found) (string-match-p pattern (flymake-diagnostic-text found)))
                     (flymake-diagnostics)))))

(defun fix (pattern title)
  (goto-char (flymake-diagnostic-beg (await-diagnostic pattern)))
  (cl-letf (((symbol-function 'completing-read) (lambda (&rest _) title)))
    (call-interactively #'eglot-code-actions))
  (await title #'buffer-modified-p)
  (save-buffer))

(defun hover ()
  (let ((answer (jsonrpc-request (eglot-current-server) :textDocument/hover
                                 (eglot--TextDocumentPositionParams))))
    (plist-get (plist-get answer :contents) :value)))

(find-file "main.cpp")
(apply #'eglot (eglot--guess-contact))
(await "the connection" #'eglot-managed-p)
(when yalla-clangd-command
  (let ((end (goto-char (point-max))))
    (insert "int broken = missing;\n")
    (await-diagnostic "undeclared identifier")
    (delete-region end (point-max))
    (save-buffer)))
(goto-char (flymake-diagnostic-beg (await-diagnostic "This include costs")))
(cl-assert (string-match-p "Substituting it" (hover)))
(fix "This include costs" "Substitute this header")
(defun await-status (pattern)
  (await pattern (lambda () (string-match-p pattern (or (yalla-mode-line) "")))))
(await-status "not in the build")
(cl-assert (zerop (call-process "yalla" nil nil nil "setup")))
(await-status "ready to build")
(cl-assert (zerop (call-process "cmake" nil nil nil "--build" "build" "--target" "main.cpp.o")))
(await-status "fast build, [0-9]")
(await-diagnostic "The last build was fast")

(find-file "mixer.cpp")
(fix "yield" "Add yield here")
(fix "prefetch" "Insert prefetch for right")
(eglot-shutdown (eglot-current-server))
