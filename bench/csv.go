package bench

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
)

// fitCSV is everything from the text of a CSV file, in memory, to ridge's weights.
func fitCSV(t task) error {
	text := asCSV(t.train.All())
	t.ways[Ours] = func() error {
		options := table.Options{Threads: t.setup.Engine.Threads}
		file, err := table.Read(t.ctx, "the workload", bytes.NewReader(text), options)
		if err != nil {
			return err
		}
		_, err = ridge(t.setup).Fit(t.ctx, file)
		return cmp.Or(err, file.Close())
	}
	return nil
}

// asCSV writes each row's features, and then the number of its class.
func asCSV(rows datasets.Block) (text []byte) {
	for i, label := range rows.Labels {
		for _, x := range rows.Slice(i, i+1).X.Clone().Data {
			text = strconv.AppendFloat(text, x, 'g', -1, 64)
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(label), 10)
		text = append(text, '\n')
	}
	return text
}
