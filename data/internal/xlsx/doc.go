// Package xlsx gets the cells of a workbook's sheet as text, through excelize.
package xlsx
