#pragma once

/* The absolute path of the script that gdb sources, to free(); NULL when it is not installed. */
char *gdb_plugin_path(void);
