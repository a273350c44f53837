import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;

/**
 * Pipes every record of a task through one native process, which so sets up one GPU context. The frames are described
 * in task.rs.
 */
public final class PipeMapper extends Mapper<Text, BytesWritable, IntWritable, LongWritable> {
  @Override
  public void run(Context context) throws IOException, InterruptedException {
    Configuration settings = context.getConfiguration();
    File log = File.createTempFile("parlab", ".log");
    Process process = null;
    try {
      // The job's files lie in the task's own folder.
      process = new ProcessBuilder(settings.get(ParlabJob.COMMAND).split(" ")).redirectError(log).start();
      pipe(context, process);
    } catch (IOException | RuntimeException error) {
      // Its pipes are closed by now, so it ends by itself.
      boolean failed = process != null && process.waitFor() != 0;
      String said = new String(Files.readAllBytes(log.toPath()), StandardCharsets.UTF_8).trim();
      String cause = failed && !said.isEmpty() ? said : error.toString();
      // Hadoop's local runner only logs a task's exception, so the driver is told through a file.
      Path report = new Path(settings.get(ParlabJob.FAILURES), context.getTaskAttemptID().toString());
      try (OutputStream file = report.getFileSystem(settings).create(report)) {
        file.write(((failed ? process.exitValue() : -1) + "\n" + cause).getBytes(StandardCharsets.UTF_8));
      }
      throw new IOException(cause, error);
    } finally {
      if (process != null) {
        process.destroy();
      }
      System.err.write(Files.readAllBytes(log.toPath()));
      Files.delete(log.toPath());
    }
  }

  /** Sends on this thread and receives on another, since the process answers a chunk of records at a time. */
  private static void pipe(Context context, Process process) throws IOException, InterruptedException {
    FutureTask<Void> receiver = new FutureTask<>(() -> receive(context, process));
    new Thread(receiver, "parlab results").start();
    try (DataOutputStream records = new DataOutputStream(new BufferedOutputStream(process.getOutputStream()))) {
      while (context.nextKeyValue()) {
        send(records, context.getCurrentKey());
        send(records, context.getCurrentValue());
      }
    } finally {
      try {
        receiver.get();
      } catch (ExecutionException error) {
        throw new IOException(error.getCause());
      }
    }
    if (process.waitFor() != 0) {
      throw new IOException("the native process ended with code " + process.exitValue());
    }
  }

  private static Void receive(Context context, Process process) throws IOException, InterruptedException {
    MultipleOutputs<IntWritable, LongWritable> outputs = new MultipleOutputs<>(context);
    try (DataInputStream frames = new DataInputStream(new BufferedInputStream(process.getInputStream()))) {
      for (int kind = frames.read(); kind >= 0; kind = frames.read()) {
        Text key = new Text(field(frames));
        byte[] value = field(frames);
        if (kind == 'R') {
          outputs.write(ParlabJob.RESULTS, key, new BytesWritable(value), "results/part");
        } else if (kind == 'S') {
          outputs.write(ParlabJob.SKIPPED, key, new Text(value), "skipped/part");
        } else if (kind == 'H') {
          context.write(new IntWritable(Integer.parseInt(key.toString())), new LongWritable(number(value)));
        } else {
          context.getCounter(ParlabJob.COUNTERS, key.toString()).increment(number(value));
        }
        context.progress();
      }
    } finally {
      outputs.close();
    }
    return null;
  }

  private static void send(DataOutputStream records, BinaryComparable field) throws IOException {
    records.writeInt(field.getLength());
    records.write(field.getBytes(), 0, field.getLength());
  }

  private static byte[] field(DataInputStream frames) throws IOException {
    byte[] bytes = new byte[frames.readInt()];
    frames.readFully(bytes);
    return bytes;
  }

  private static long number(byte[] digits) {
    return Long.parseLong(new String(digits, StandardCharsets.US_ASCII));
  }
}
