# CPack runs this on the installed tree, to put things where and how Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/jvmscope/LICENSE ${share}/doc/jvmscope/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/jvmscope.1 COMMAND_ERROR_IS_FATAL ANY)
