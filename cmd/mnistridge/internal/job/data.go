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
	"github.com/mnistridge/mnistridge/internal/input"
)

// Data fetches a built-in set. It prints the set's folder or,
// given a file or a set that has no folder, writes one part as CSV.
func (j *Job) Data(ctx context.Context, name string, test bool, file string, stdout io.Writer) error {
	j.Input.Data = []string{name}
	if !slices.Contains(input.Builtins, name) {
		return fmt.Errorf("there is no built-in set %q; choose from %s", name, strings.Join(input.Builtins, ", "))
	}
	var set input.Data
	err := j.read(func(r *input.Reader) (err error) {
		set, err = r.Builtin(ctx, name)
		return err
	})
	onlyFolder := file == "" && slices.Contains(mnist.Names(), name)
	if !onlyFolder && set.Test != nil {
		j.uses("part")
	}
	if err = cmp.Or(err, j.checkFlags()); err != nil {
		return err
	}
	switch {
	case onlyFolder:
		return printFolder(name, stdout)
	case test:
		return writeRows(ctx, set.Test, file, stdout)
	}
	return writeRows(ctx, set.Train, file, stdout)
}

// printFolder prints where a set is kept.
func printFolder(name string, stdout io.Writer) error {
	folder, err := mnist.Cache{}.Folder(name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, escaperFor("", stdout)(folder))
	return err
}

// writeRows writes labelled rows as CSV. Images are written as Kaggle has them, label first; the rest have it last.
func writeRows(ctx context.Context, rows datasets.Source, file string, stdout io.Writer) error {
	schema := rows.Schema()
	header := slices.Clone(schema.Columns)
	labelAt := schema.Features
	if header == nil {
		labelAt = 0
		for n := range schema.Features {
			header = append(header, fmt.Sprint("pixel", n))
		}
	}
	header = slices.Insert(header, labelAt, cmp.Or(schema.Label, "label"))
	return writeCSV(ctx, file, stdout, header, func(out *csv.Writer) error {
		var record []string
		return datasets.Each(ctx, rows, func(block datasets.Block, _ int) error {
			for row := range block.Parts(1) {
				record = appendNumbers(record[:0], row.X.Clone().Data)
				record = slices.Insert(record, labelAt, row.Classes[row.Labels[0]])
				if err := out.Write(record); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
