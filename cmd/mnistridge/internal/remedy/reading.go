package remedy

func forReading(error) string { return "" }
