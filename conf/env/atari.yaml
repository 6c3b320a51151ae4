# @package _global_
# Any game of ale-py, under the protocol of Machado et al. 2018. See docs/atari.md.
env:
  name: ${oc.select:.game,atari}
  kind: atari
  game: ???
  frame_skip: 4
  frame_stack: 4
  noop_max: 30
  sticky_actions: 0.25
  life_loss_terminates: false
  fire_on_reset: false
  max_steps: 27000 # 108,000 frames
algo: { clip_rewards: true }
head: { v_min: -10.0, v_max: 10.0 }
eval: { points: 10, episodes: 10, epsilon: 0.01 }
steps: 10000000
