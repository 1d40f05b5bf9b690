# CPack runs this on the installed tree, to put things where and how Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/jvmscope/LICENSE ${share}/doc/jvmscope/copyright)
set(python_packages ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/python3/dist-packages)
file(MAKE_DIRECTORY ${python_packages})
file(CHMOD ${python_packages} ${python_packages}/.. DIRECTORY_PERMISSIONS
     OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
file(CREATE_LINK ../../../share/jvmscope/python/jvmscope ${python_packages}/jvmscope SYMBOLIC)
execute_process(COMMAND gzip -9n ${share}/man/man1/jvmscope.1 COMMAND_ERROR_IS_FATAL ANY)
