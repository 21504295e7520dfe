// Package table reads CSV and TSV files as people really save them.
//
// The delimiter (tab, semicolon, comma, bar or white space), the decimal mark
// and the header are found from the first rows. Gzip, byte-order marks, UTF-16
// with such a mark, any line ends, quotes, padding, blank rows and a title
// above the header all give the result of the clean file.
//
// The label is the column named label, class, target or y, and otherwise the
// last. The other columns are features: numbers, which are rounded correctly, or
// categories. Either may have missing cells; see [datasets.Kind]. Row indices,
// identifiers and text that is mostly distinct are left out, and [File.Notes] says so.
//
// Opening a table parses all of it, since any row may show what a column holds.
// The parsed rows are kept while they fit in memory. Whatever is wrong or ambiguous
// is an error that gives the file and the column, and the line of a faulty cell.
package table
