;;; yalla.el --- Faster C++ recompiles, through Eglot  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1") (eglot "1.9"))
;; Keywords: c, languages, tools

;;; Commentary:

;; Has Eglot run yalla-lsp for C++.  Eglot takes one server per buffer, so
;; clangd and yalla-lsp share its connection through rass, the multiplexer
;; from the rassumfrassum package.  Call `yalla-setup', then `eglot'.

;;; Code:

(require 'eglot)

(defgroup yalla nil
  "Faster C++ recompiles by header substitution."
  :group 'eglot)

(defcustom yalla-server-command '("yalla-lsp")
  "The program and arguments that start yalla's server."
  :type '(repeat string)
  :risky t)

(defcustom yalla-clangd-command '("clangd")
  "The program and arguments that start clangd, or nil to run without it."
  :type '(repeat string)
  :risky t)

(defconst yalla--preset
  (expand-file-name "rass_preset.py" (file-name-directory (macroexp-file-name)))
  "The file that has rass show both servers' hovers and inlay hints.")

(defun yalla--contact ()
  "Return the command that Eglot should run."
  (cond ((not yalla-clangd-command) yalla-server-command)
        ((executable-find "rass")
         `("rass" ,yalla--preset "--" ,@yalla-clangd-command "--" ,@yalla-server-command))
        (t (user-error "Install rassumfrassum to run beside clangd, or set `%s' to nil"
                       'yalla-clangd-command))))

(defclass yalla-server (eglot-lsp-server) ()
  :documentation "A connection that includes yalla-lsp.")

(defvar-local yalla-status nil
  "The state of this file's builds: a plist with :kind, :label and :detail.")

(cl-defmethod eglot-client-capabilities ((_server yalla-server))
  "Ask for the state of each file."
  (plist-put (cl-call-next-method) :experimental '(:yalla ["status"])))

(cl-defmethod eglot-handle-notification
  ((_server yalla-server) (_method (eql yalla/status)) &rest status &key uri &allow-other-keys)
  "Keep the STATUS of the file at URI for the mode line."
  (when-let* ((buffer (find-buffer-visiting (yalla--path uri))))
    (with-current-buffer buffer
      (setq yalla-status status)
      (force-mode-line-update))))

(defun yalla--path (uri)
  "Return the file name for URI.  Eglot 1.16 renamed the function that does it."
  (funcall (if (fboundp 'eglot-uri-to-path) 'eglot-uri-to-path 'eglot--uri-to-path) uri))

(defun yalla-mode-line ()
  "Return the state of this file's builds, in a few words."
  (when (and yalla-status (eglot-managed-p))
    (propertize (format " yalla: %s " (string-replace "%" "%%" (plist-get yalla-status :label)))
                'help-echo (plist-get yalla-status :detail))))

;;;###autoload
(defun yalla-setup ()
  "Have Eglot start yalla-lsp in C++ buffers, and show its state in the mode line."
  (add-to-list 'eglot-server-programs
               `((c++-mode c++-ts-mode) . ,(lambda (&rest _) (cons 'yalla-server (yalla--contact)))))
  (add-to-list 'mode-line-misc-info '(:eval (yalla-mode-line))))

(provide 'yalla)
;;; yalla.el ends here
