# Shader: library.spv
#
# An export is never dead, so linkage has to be settled before anything can be removed.
#   spvsect options/library.spv --options options/library.yaml
steps:
  # square and halve become internal. In the interface, m marks an export to keep.
  - finalize-linkage: {keep: [cube]}
  - inline: square
  - remove-dead-functions
