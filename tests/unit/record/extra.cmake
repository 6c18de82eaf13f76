target_link_options(record_steering_test PRIVATE LINKER:--wrap=store_is_file)
