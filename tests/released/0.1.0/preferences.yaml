performance:
  threads: 3
  device:
    gpu_memory_fraction: 0.5
desktop:
  theme: dark
