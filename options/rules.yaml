# Shader: . (this folder)
#
# Rules narrow steps to some shaders of a dump. Every rule that matches applies, in order, and a
# shader that none matches passes through unchanged.
#   spvsect replay options/rules.yaml options -o overrides
rules:
  # blur.frag.spv, by the hash that `spvsect list options` prints.
  - hash: 40f5e2ff35051f97
    steps:
      - nop: [glow, "tone*"]

  # A rule with several keys needs all of them to match.
  - hash: 0-7fffffffffffffff
    file: "particles*.spv"
    entry_point: main
    steps:
      - inline-all
      - remove-dead-functions
