# What is work stealing worth? Without it, an idle worker cannot take tasks from a busy one.
distributed:
  scheduler:
    work-stealing: false
