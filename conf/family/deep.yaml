# @package _global_
# Networks run on the values in config.yaml.
{}
