package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// SetRows fills the buffer with the listed rows of v, which it copies on the engine's threads.
func (b *RowBuffer) SetRows(e Engine, v View, rows []int) {
	const (
		taskBytes = 128 << 10
		byteWork  = 6 // copying a byte from memory takes as long as so many multiply-adds
	)
	src := v.RowMajor().stored
	width, stride := src.Cols*src.Kind.Size(), src.Stride*src.Kind.Size()
	size := len(rows) * width
	data := b.rows.Data
	if cap(data) < size {
		data = memory.Aligned[uint8](size)
	}
	data = data[:size]
	e.team().Worth(byteWork*float64(size)).Batches(len(rows), 1+taskBytes/max(width, 1), func(from, to int) {
		for i := from; i < to; i++ {
			copy(data[i*width:], src.Data[rows[i]*stride:][:width])
		}
	})
	b.rows = micro.Matrix{Kind: src.Kind, Rows: len(rows), Cols: src.Cols, Stride: src.Cols, Data: data}
}
