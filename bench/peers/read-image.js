// Reads an image with the built product and visits every inode, as the hfsa peer does. Prints: files, bytes.
import { readImage } from '../../dist/hdfs/fsimage/index.js';

const image = await readImage(process.argv[2]);
let files = 0;
let bytes = 0;

function visit(path) {
  for (const child of image.list(path)) {
    if (child.type === 'DIRECTORY') visit(`${path}/${child.pathSuffix}`);
    else files++;
    bytes += child.length;
  }
}

visit('');
console.log(files, bytes);
