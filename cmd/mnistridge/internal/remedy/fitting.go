package remedy

func forFitting(error) string { return "" }
