import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.UUID;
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
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Submits the job, and writes what became of it to summary.txt, a line a fact. Its arguments are the input and the
 * output; one without a scheme is on this machine, and is copied if the cluster has a file system of its own.
 */
public final class ParlabJob extends Configured implements Tool {
  static final String COMMAND = "parlab.command";
  static final String COUNTERS = "parlab";
  static final String RESULTS = "results";
  static final String SKIPPED = "skipped";
  private static final int LISTED_LINES = 1000;

  /** The job, from its submission to its end. */
  private volatile Job running;

  /** Exits with 0 if the job succeeded. */
  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new ParlabJob(), arguments));
  }

  @Override
  public int run(String[] arguments) throws IOException, InterruptedException, ClassNotFoundException {
    try (PrintWriter summary = new PrintWriter("summary.txt", "UTF-8")) {
      try {
        return run(qualified(arguments[0]), qualified(arguments[1]), summary) ? 0 : 1;
      } catch (IOException | IllegalArgumentException error) {
        summary.println("refusal\t" + String.valueOf(error.getMessage()).replace('\n', ' '));
        return 1;
      }
    }
  }

  private boolean run(Path input, Path output, PrintWriter summary)
      throws IOException, InterruptedException, ClassNotFoundException {
    FileSystem cluster = FileSystem.get(getConf());
    Path scratch = cluster.makeQualified(new Path("parlab-" + UUID.randomUUID()));
    boolean isRemote = !isLocal(scratch);
    Path jobInput = isRemote && isLocal(input) ? new Path(scratch, "input") : input;
    Path jobOutput = isRemote && isLocal(output) ? new Path(scratch, "output") : output;
    getConf().set(FailedAttempts.FOLDER, new Path(scratch, "failures").toString());
    ShutdownHookManager.get()
        .addShutdownHook(() -> clearAway(cluster, scratch, jobOutput), FileSystem.SHUTDOWN_HOOK_PRIORITY + 1);
    if (!jobInput.equals(input)) {
      cluster.copyFromLocalFile(input, jobInput);
    }
    Job job = configure(jobInput, jobOutput);
    job.submit();
    running = job;
    boolean succeeded = job.waitForCompletion(true);
    running = null;
    FailedAttempts.list(job, summary);
    if (!succeeded) {
      summary.println("state\t" + job.getStatus().getFailureInfo().replace('\n', ' '));
      removeIfEmpty(jobOutput);
      return false;
    }
    for (Counter counter : job.getCounters().getGroup(COUNTERS)) {
      summary.println("counter\t" + counter.getName() + "\t" + counter.getValue());
    }
    list(jobOutput, "part-r-", "bin", summary);
    list(new Path(jobOutput, SKIPPED), "part-", "skipped", summary);
    if (!jobOutput.equals(output)) {
      // The folder gets its name only once it is whole.
      FileSystem here = FileSystem.getLocal(getConf()).getRawFileSystem();
      Path draft = new Path(output.getParent(), "." + scratch.getName());
      try {
        cluster.copyToLocalFile(false, jobOutput, draft, true);
        Files.move(Paths.get(draft.toUri()), Paths.get(output.toUri()));
      } finally {
        here.delete(draft, true);
      }
    }
    return true;
  }

  /** Runs as the driver ends. After a Ctrl-C, the job would otherwise go on with nobody to take its results. */
  private void clearAway(FileSystem cluster, Path scratch, Path output) {
    try {
      Job job = running;
      if (job != null) {
        job.killJob();
        removeIfEmpty(output);
      }
      cluster.delete(scratch, true);
    } catch (IOException error) {
      System.err.println("The job or its folder " + scratch + " may be left: " + error.getMessage());
    }
  }

  /** A job that does not succeed leaves its folder empty, which would stand in the way of the next try. */
  private void removeIfEmpty(Path folder) throws IOException {
    FileSystem system = folder.getFileSystem(getConf());
    if (system.exists(folder) && system.listStatus(folder).length == 0) {
      system.delete(folder, false);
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

  /** Copies the first lines of the files whose names start so. */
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
    }
  }
}
