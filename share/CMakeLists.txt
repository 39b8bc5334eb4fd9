# The manual pages and the completions: templates, filled in with what the programs say of themselves.
find_program(PYTHON python3 REQUIRED)
set(generator generate.py completions.py manual.py tables.py)
set(programs bugle bugle-dvm bugle-fabric bugle-info)

# generate(TEMPLATE PATH) fills it in, as share/PATH under the prefix.
macro(generate template path)
  list(APPEND templates ${template})
  list(APPEND products ${CMAKE_CURRENT_BINARY_DIR}/${path})
  get_filename_component(folder ${path} DIRECTORY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${path} DESTINATION share/${folder})
endmacro()

foreach(program ${programs} bugled)
  generate(man/${program}.1.in man/man1/${program}.1)
endforeach()
generate(man/bugle-mca-params.conf.5.in man/man5/bugle-mca-params.conf.5)
generate(completions/bugle.zsh.in zsh/site-functions/_bugle)
foreach(program ${programs}) # bash looks for a file of the program's name
  generate(completions/bugle.bash.in bash-completion/completions/${program})
endforeach()

add_custom_command(OUTPUT ${products}
  COMMAND ${PYTHON} -B generate.py $<TARGET_FILE_DIR:bugle>
          --templates ${templates} --products ${products}
  DEPENDS ${generator} ${templates} ${programs}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the manual pages and the completions"
  VERBATIM)
add_custom_target(reference ALL DEPENDS ${products})
