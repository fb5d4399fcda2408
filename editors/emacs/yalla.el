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

(defun yalla--contact (&rest _)
  "Return the command that Eglot should run."
  (cond ((not yalla-clangd-command) yalla-server-command)
        ((executable-find "rass")
         `("rass" ,yalla--preset "--" ,@yalla-clangd-command "--" ,@yalla-server-command))
        (t (user-error "Install rassumfrassum to run beside clangd, or set `%s' to nil"
                       'yalla-clangd-command))))

;;;###autoload
(defun yalla-setup ()
  "Have Eglot start yalla-lsp in C++ buffers."
  (add-to-list 'eglot-server-programs '((c++-mode c++-ts-mode) . yalla--contact)))

(provide 'yalla)
;;; yalla.el ends here
