package budget

// Less returns what is left of the limit beside so many bytes.
func (l Limit) Less(bytes int64) Limit {
	if bytes == 0 {
		return l
	}
	left := l.Bytes() - float64(bytes)
	return Limit(min(max(left, 1), 1<<62)) // zero would mean the default
}
