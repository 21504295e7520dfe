package job

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/mnist"
)

// Data fetches a built-in set. It prints the set's folder or,
// given a file or a set that has no folder, writes one part as CSV.
func (j *Job) Data(ctx context.Context, name string, test bool, file string, stdout io.Writer) error {
	j.Input.Data = []string{name}
	if !slices.Contains(Builtins, name) {
		return fmt.Errorf("there is no built-in set %q; choose from %s", name, strings.Join(Builtins, ", "))
	}
	o, err := j.openBuiltin(ctx, name)
	onlyFolder := file == "" && slices.Contains(mnist.Names(), name)
	if !onlyFolder && o.test != nil {
		j.uses("part")
	}
	if err = cmp.Or(err, j.checkFlags()); err != nil {
		return err
	}
	if onlyFolder {
		folder, err := j.cache().Folder(name)
		if err == nil {
			_, err = fmt.Fprintln(stdout, escaperFor("", stdout)(folder))
		}
		return err
	}

	data := o.train
	if test {
		data = o.test
	}
	// Images are written as Kaggle has them, label first; the rest have it last.
	schema, labelAt := data.Schema(), data.Schema().Features
	header := slices.Clone(schema.Columns)
	for n := len(header); n < schema.Features; n++ {
		header, labelAt = append(header, fmt.Sprint("pixel", n)), 0
	}
	return writeCSV(ctx, file, stdout, slices.Insert(header, labelAt, cmp.Or(schema.Label, "label")), func(out *csv.Writer) error {
		var record []string
		return datasets.Each(ctx, data, func(block datasets.Block, _ int) error {
			for row := range block.Parts(1) {
				record = slices.Insert(appendNumbers(record[:0], row.X.Clone().Data), labelAt, row.Classes[row.Labels[0]])
				if err := out.Write(record); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
