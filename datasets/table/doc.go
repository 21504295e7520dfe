// Package table reads CSV and TSV files as people really save them.
//
// The delimiter (tab, semicolon, comma, bar or white space), the decimal mark
// and the header are found from the first rows. Gzip, byte-order marks, UTF-16
// with such a mark, any line ends, quotes, padding, blank rows and a title
// above the header all give the result of the clean file.
//
// A table has a header when a column that is numeric below has text in its
// first row. The label is the column named label, class, target or y, and
// otherwise the last. The features are the other columns, less a row index as
// pandas and R write one. They hold decimal numbers, which are rounded
// correctly, or true and false, which are 1 and 0.
//
// Whatever is wrong or ambiguous is an error that gives the file, the line and
// the column, and it is always the first in the file.
package table
