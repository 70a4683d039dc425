import java.util.EnumSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.io.erasurecode.ECSchema;

/** Makes, under /features, what WebHDFS cannot. Argument: a folder for a second DataNode, which striping needs. */
public class Features {
  static DistributedFileSystem fs;

  public static void main(String[] args) {
    int status = 0;
    try {
      make(args[0]);
    } catch (Exception failure) {
      failure.printStackTrace();
      status = 1;
    }
    // An orderly exit would close the open file.
    Runtime.getRuntime().halt(status);
  }

  static void make(String dataFolder) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.datanode.data.dir", dataFolder);
    DataNode.createDataNode(new String[0], conf);
    fs = (DistributedFileSystem) FileSystem.get(conf);
    while (fs.getDataNodeStats().length < 2) Thread.sleep(50);

    var added = new ErasureCodingPolicy(new ECSchema("xor", 2, 1), 64 * 1024);
    String sitePolicy = fs.addErasureCodingPolicies(new ErasureCodingPolicy[] {added})[0].getPolicy().getName();
    striped("built-in", "XOR-2-1-1024k");
    striped("added", sitePolicy);
    fs.setErasureCodingPolicy(directory("added/opted-out"), "replication");
    write("added/opted-out/deeper/file", 10);

    fs.createEncryptionZone(directory("zone"), "key");
    write("zone/deeper/file", 10);

    var open = (HdfsDataOutputStream) fs.create(new Path("/features/open"), true, 4096, (short) 1, 1024);
    open.write(new byte[2500]);
    open.hsync(EnumSet.of(HdfsDataOutputStream.SyncFlag.UPDATE_LENGTH));
  }

  static void striped(String name, String policy) throws Exception {
    write(name + "/from-before", 10);
    fs.enableErasureCodingPolicy(policy);
    fs.setErasureCodingPolicy(directory(name), policy);
    write(name + "/deeper/file", 300_000);
  }

  static Path directory(String name) throws Exception {
    Path path = new Path("/features/" + name);
    fs.mkdirs(path);
    return path;
  }

  static void write(String name, int length) throws Exception {
    try (var out = fs.create(new Path("/features/" + name))) {
      out.write(new byte[length]);
    }
  }
}
