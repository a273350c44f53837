import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Submits the job, and writes what became of it to summary.txt, a line a fact. Its arguments are the input and the
 * output; one without a scheme is on this machine, and is copied if the cluster has a file system of its own.
 */
public final class ParlabJob extends Configured implements Tool {
  static final String COMMAND = "parlab.command";
  static final String FAILURES = "parlab.failures";
  static final String COUNTERS = "parlab";
  static final String RESULTS = "results";
  static final String SKIPPED = "skipped";
  private static final int LISTED_LINES = 1000;

  /** Exits with 0 if the job succeeded. */
  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new ParlabJob(), arguments));
  }

  @Override
  public int run(String[] arguments) throws IOException, InterruptedException, ClassNotFoundException {
    Configuration settings = getConf();
    FileSystem cluster = FileSystem.get(settings);
    Path scratch = cluster.makeQualified(new Path("parlab-" + UUID.randomUUID()));
    Path input = qualified(arguments[0]);
    Path output = qualified(arguments[1]);
    boolean isRemote = !isLocal(scratch);
    Path jobInput = isRemote && isLocal(input) ? new Path(scratch, "input") : input;
    Path jobOutput = isRemote && isLocal(output) ? new Path(scratch, "output") : output;
    Path failures = new Path(scratch, "failures");
    settings.set(FAILURES, failures.toString());
    try (PrintWriter summary = new PrintWriter("summary.txt", "UTF-8")) {
      try {
        if (!jobInput.equals(input)) {
          cluster.copyFromLocalFile(input, jobInput);
        }
        Job job = configure(jobInput, jobOutput);
        if (!job.waitForCompletion(true)) {
          list(failures, "attempt", "failure", summary);
          summary.println("state\t" + job.getStatus().getFailureInfo().replace('\n', ' '));
          return 1;
        }
        for (Counter counter : job.getCounters().getGroup(COUNTERS)) {
          summary.println("counter\t" + counter.getName() + "\t" + counter.getValue());
        }
        list(jobOutput, "part-r-", "bin", summary);
        list(new Path(jobOutput, SKIPPED), "part-", "skipped", summary);
        if (!jobOutput.equals(output)) {
          cluster.copyToLocalFile(jobOutput, output);
        }
        return 0;
      } catch (IOException error) {
        summary.println("refusal\t" + String.valueOf(error.getMessage()).replace('\n', ' '));
        throw error;
      } finally {
        cluster.delete(scratch, true);
      }
    }
  }

  private Job configure(Path input, Path output) throws IOException {
    Job job = Job.getInstance(getConf(), getConf().get("mapreduce.job.name", "parlab"));
    job.setJarByClass(ParlabJob.class);
    job.setInputFormatClass(SequenceFileInputFormat.class);
    job.setMapperClass(PipeMapper.class);
    job.setReducerClass(TotalReducer.class);
    job.setNumReduceTasks(1);
    job.setOutputKeyClass(IntWritable.class);
    job.setOutputValueClass(LongWritable.class);
    MultipleOutputs.addNamedOutput(job, RESULTS, SequenceFileOutputFormat.class, Text.class, BytesWritable.class);
    MultipleOutputs.addNamedOutput(job, SKIPPED, TextOutputFormat.class, Text.class, Text.class);
    FileInputFormat.setInputPaths(job, input);
    FileOutputFormat.setOutputPath(job, output);
    return job;
  }

  private Path qualified(String argument) throws IOException {
    Path path = new Path(argument);
    boolean isHere = path.toUri().getScheme() == null;
    return (isHere ? FileSystem.getLocal(getConf()) : path.getFileSystem(getConf())).makeQualified(path);
  }

  private static boolean isLocal(Path path) {
    return "file".equals(path.toUri().getScheme());
  }

  /** Copies the first lines of the files whose names start so. Of failures, the first file is enough. */
  private void list(Path folder, String start, String kind, PrintWriter summary) throws IOException {
    FileSystem system = folder.getFileSystem(getConf());
    if (!system.exists(folder)) {
      return;
    }
    int room = LISTED_LINES;
    for (FileStatus file : system.listStatus(folder, path -> path.getName().startsWith(start))) {
      try (BufferedReader lines =
          new BufferedReader(new InputStreamReader(system.open(file.getPath()), StandardCharsets.UTF_8))) {
        for (String line = lines.readLine(); line != null && room-- > 0; line = lines.readLine()) {
          summary.println(kind + "\t" + line);
        }
      }
      if ("failure".equals(kind)) {
        return;
      }
    }
  }
}
