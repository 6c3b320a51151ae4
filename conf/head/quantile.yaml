name: quantile
