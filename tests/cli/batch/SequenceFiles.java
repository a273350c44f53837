import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.io.compress.GzipCodec;

/**
 * Hadoop's own writer and reader, for the tests. The arguments come in threes: `read FILE FOLDER`, or one of `none`,
 * `record`, `block` and `gzip`, with a folder and the file to write.
 */
public final class SequenceFiles {
  private static final Configuration SETTINGS = new Configuration();

  private SequenceFiles() {}

  /** Carries out each order. */
  public static void main(String[] arguments) throws IOException {
    for (int at = 0; at < arguments.length; at += 3) {
      if ("read".equals(arguments[at])) {
        read(new Path(arguments[at + 1]), new File(arguments[at + 2]));
      } else {
        write(arguments[at], new File(arguments[at + 1]), new Path(arguments[at + 2]));
      }
    }
  }

  private static void read(Path file, File folder) throws IOException {
    Files.createDirectories(folder.toPath());
    try (SequenceFile.Reader reader = new SequenceFile.Reader(SETTINGS, SequenceFile.Reader.file(file))) {
      System.out.println(reader.getCompressionType());
      Text key = new Text();
      BytesWritable value = new BytesWritable();
      while (reader.next(key, value)) {
        Files.write(new File(folder, key.toString()).toPath(), value.copyBytes());
      }
    }
  }

  private static void write(String form, File folder, Path file) throws IOException {
    boolean isGzip = "gzip".equals(form);
    CompressionType type = isGzip ? CompressionType.BLOCK : CompressionType.valueOf(form.toUpperCase());
    CompressionCodec codec = isGzip ? new GzipCodec() : new DefaultCodec();
    ((DefaultCodec) codec).setConf(SETTINGS);
    File[] files = folder.listFiles();
    Arrays.sort(files);
    try (Writer writer = SequenceFile.createWriter(SETTINGS, Writer.file(file), Writer.keyClass(Text.class),
        Writer.valueClass(BytesWritable.class), Writer.compression(type, codec))) {
      for (int number = 0; number < files.length; number++) {
        if (number == files.length / 2) {
          writer.sync();
        }
        writer.append(new Text(files[number].getName()), new BytesWritable(Files.readAllBytes(files[number].toPath())));
      }
    }
  }
}
