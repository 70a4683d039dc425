/** The setting by which Hadoop passes over long lines of text, and the value with which it reads them all. */
export const LINE_LIMIT = 'mapreduce.input.linerecordreader.line.maxlength';
export const NO_LINE_LIMIT = 2 ** 31 - 1;
