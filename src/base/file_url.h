/* VMs of the web name their scripts by URL. */
#pragma once

/* Turns "file:///my%20app/a.js?v=2" into "/my app/a.js", in place. Any other text stays. */
char *file_url_to_path(char *url);
