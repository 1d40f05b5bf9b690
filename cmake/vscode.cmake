# The VS Code extension. A .vsix is a zip file with a manifest, so packing it needs only CMake.
set(vsix ${PROJECT_BINARY_DIR}/share/jvmscope/jvmscope.vsix)
set(vsix_tree ${PROJECT_BINARY_DIR}/vsix)
configure_file(editors/vscode/extension.vsixmanifest ${vsix_tree}/extension.vsixmanifest @ONLY)
configure_file(editors/vscode/package.json ${vsix_tree}/extension/package.json @ONLY)
configure_file(editors/vscode/extension.js ${vsix_tree}/extension/extension.js COPYONLY)
configure_file(editors/vscode/content_types.xml "${vsix_tree}/[Content_Types].xml" COPYONLY)
configure_file(LICENSE ${vsix_tree}/extension/LICENSE.txt COPYONLY)
set(vsix_files extension.vsixmanifest "[Content_Types].xml"
    extension/package.json extension/extension.js extension/LICENSE.txt)
list(TRANSFORM vsix_files PREPEND ${vsix_tree}/ OUTPUT_VARIABLE vsix_inputs)
add_custom_command(OUTPUT ${vsix} DEPENDS ${vsix_inputs} WORKING_DIRECTORY ${vsix_tree} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E tar cf ${vsix} --format=zip ${vsix_files})
add_custom_target(vsix ALL DEPENDS ${vsix})
install(FILES ${vsix} DESTINATION ${CMAKE_INSTALL_DATADIR}/jvmscope)
