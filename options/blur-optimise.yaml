# Shader: blur.frag.spv
#
# spirv-opt's own pipeline, one step for each pass. Needs spirv-opt on PATH.
#   spvsect replay options/blur-optimise.yaml options/blur.frag.spv --diff --hide-unchanged

# `steps` prepare the module, and a bisect never blames them.
steps:
  # Keeps tonemap out of line, so that it can still be read after -O has inlined the rest.
  - dont-inline: tonemap

# `pipeline` is what a bisect puts on trial.
pipeline:
  - spirv-opt: -O

# How `spvsect run`, a bisect and the r key run the shader.
run:
  image_size: [96, 96]
