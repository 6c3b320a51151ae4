# @package _global_
steps: 300000
