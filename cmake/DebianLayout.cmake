# cpack runs this on the files that it is about to pack, to put them where Debian wants them.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

file(RENAME ${usr}/etc ${CPACK_TEMPORARY_DIRECTORY}/etc)
file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
file(REMOVE_RECURSE ${usr}/share/bugle) # the module file, which /usr has no use for
execute_process(COMMAND gzip --best --no-name --recursive ${usr}/share/man
  COMMAND_ERROR_IS_FATAL ANY)
