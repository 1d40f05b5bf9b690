# The man page and the shells' completion, made from the table of commands.
add_executable(describe packaging/describe.c)
target_link_libraries(describe PRIVATE jvmscope_commands)
set_target_properties(describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

function(describe_commands kind directory name)
    set(template ${PROJECT_SOURCE_DIR}/packaging/${kind}.in)
    set(output ${PROJECT_BINARY_DIR}/share/${directory}/${name})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${directory})
    add_custom_command(OUTPUT ${output} DEPENDS describe ${template} VERBATIM
        COMMAND describe ${kind} ${template} ${output})
    add_custom_target(${kind}_page ALL DEPENDS ${output})
    install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATADIR}/${directory})
endfunction()

describe_commands(man man/man1 jvmscope.1)
describe_commands(bash bash-completion/completions jvmscope)
describe_commands(zsh zsh/site-functions _jvmscope)
install(DIRECTORY docs/ TYPE DOC)
