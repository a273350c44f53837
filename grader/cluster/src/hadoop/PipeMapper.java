import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;

/**
 * Pipes every record of a task through one native process, which so sets up one GPU context. The frames are described
 * in frames.rs.
 */
public final class PipeMapper extends Mapper<Text, BytesWritable, IntWritable, LongWritable> {
  @Override
  public void run(Context context) throws IOException, InterruptedException {
    File log = File.createTempFile("parlab", ".log");
    Process process = null;
    try {
      process = command(context).redirectError(log).start();
      pipe(context, process);
    } catch (IOException | RuntimeException error) {
      // Its pipes are closed by now, so it ends by itself.
      boolean failed = process != null && process.waitFor() != 0;
      String said = new String(Files.readAllBytes(log.toPath()), StandardCharsets.UTF_8).trim();
      String cause = failed && !said.isEmpty() ? said : error.toString();
      IOException failure = new IOException(cause, error);
      try {
        FailedAttempts.record(context, failed ? process.exitValue() : FailedAttempts.NO_CODE, cause);
      } catch (IOException unrecorded) {
        failure.addSuppressed(unrecorded);
      }
      throw failure;
    } finally {
      if (process != null) {
        process.destroy();
      }
      System.err.write(Files.readAllBytes(log.toPath()));
      Files.delete(log.toPath());
    }
  }

  /** The job's files, with its libraries, lie in the task's own folder. */
  private static ProcessBuilder command(Context context) {
    ProcessBuilder command = new ProcessBuilder(context.getConfiguration().get(ParlabJob.COMMAND).split(" "));
    Map<String, String> variables = command.environment();
    if (variables.containsKey("CONTAINER_ID")) {
      String folder = new File("").getAbsolutePath();
      variables.merge("LD_LIBRARY_PATH", folder, (first, last) -> first + File.pathSeparator + last);
      // YARN gives a task no home, and clears this folder away even if the task is killed.
      variables.putIfAbsent("PARLAB_CACHE", folder + "/cache");
      variables.put("TMPDIR", folder);
    }
    return command;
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
    Text key = new Text();
    // One buffer serves every frame, so that garbage does not make the heap grow.
    BytesWritable value = new BytesWritable();
    try (DataInputStream frames = new DataInputStream(new BufferedInputStream(process.getInputStream()))) {
      for (int kind = frames.read(); kind >= 0; kind = frames.read()) {
        key.readWithKnownLength(frames, frames.readInt());
        value.readFields(frames);
        if (kind == 'R') {
          outputs.write(ParlabJob.RESULTS, key, value, "results/part");
        } else if (kind == 'S') {
          outputs.write(ParlabJob.SKIPPED, key, new Text(value.copyBytes()), "skipped/part");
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

  private static long number(BytesWritable digits) {
    return Long.parseLong(new String(digits.copyBytes(), StandardCharsets.US_ASCII));
  }
}
