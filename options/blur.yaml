# Shader: blur.frag.spv
#
# A first look: stub one function, inline another, and clear away what is left.
#   spvsect options/blur.frag.spv --options options/blur.yaml
# The steps start out pending. Press s to run the next one, and r to see the picture.
version: 1
steps:
  # noise now returns 0 at once, so the grain leaves the picture.
  - nop: noise
  # Every call of tap. The interface takes them one site at a time.
  - inline: tap
  # Nothing calls tap or hash any more, so they go.
  - remove-dead-functions
