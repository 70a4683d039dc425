import de.m3y.hadoop.hdfs.hfsa.core.FsImageLoader;
import de.m3y.hadoop.hdfs.hfsa.core.FsVisitor;
import de.m3y.hadoop.hdfs.hfsa.util.FsUtil;
import java.io.RandomAccessFile;
import java.util.concurrent.atomic.LongAdder;
import org.apache.hadoop.hdfs.server.namenode.FsImageProto.INodeSection.INode;

/** Loads an image with hfsa-lib and visits every inode, both in parallel. Prints: files, bytes. */
public class Hfsa implements FsVisitor {
  final LongAdder files = new LongAdder(), bytes = new LongAdder();

  public static void main(String[] args) throws Exception {
    var image = new FsImageLoader.Builder().parallel().build().load(new RandomAccessFile(args[0], "r"));
    var totals = new Hfsa();
    new FsVisitor.Builder().parallel().visit(image, totals);
    System.out.println(totals.files + " " + totals.bytes);
  }

  public void onFile(INode inode, String path) {
    files.increment();
    bytes.add(FsUtil.getFileSize(inode.getFile()));
  }

  public void onDirectory(INode inode, String path) {}

  public void onSymLink(INode inode, String path) {}
}
