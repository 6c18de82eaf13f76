jitsight_agent_file(php jitsight.ini)
