target_link_options(base_file_race_test PRIVATE LINKER:--wrap=syscall)
