# Passed to Lightning's Trainer.
accelerator: auto # a GPU if there is one; or cpu, gpu
devices: 1 # a number, or a list such as [0,1]
precision: 32-true # or bf16-mixed, bf16-true, 16-mixed, 16-true
