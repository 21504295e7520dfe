package remedy

func forFeatures(error) string { return "" }
