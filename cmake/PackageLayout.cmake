# cpack runs this on the files that it is about to pack.
set(root ${CPACK_TEMPORARY_DIRECTORY})

# The folders were made under the packer's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_GENERATOR STREQUAL DEB)
  set(share ${root}/usr/share)
  file(RENAME ${root}/usr/etc ${root}/etc)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  file(REMOVE_RECURSE ${share}/bugle) # the module file, which /usr has no use for
  execute_process(COMMAND gzip --best --no-name --recursive ${share}/man COMMAND_ERROR_IS_FATAL ANY)
endif()
