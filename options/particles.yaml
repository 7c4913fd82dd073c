# Shader: particles.comp.spv
#
# Inlining keeps behaviour, even with returns inside a switch and a loop: press r after each step,
# and the buffer stays the same.
#   spvsect options/particles.comp.spv --options options/particles.yaml
steps:
  # One call only. Sites count from 1, in the caller as it stands before the step.
  - inline: {callee: scramble, caller: simulate, site: 2}
  # A step that stays in the list, switched off. Space switches it on.
  - skip: {nop: {functions: force, value: 1}}
  - inline-all
  - remove-dead-functions
  - remove-unused-globals
