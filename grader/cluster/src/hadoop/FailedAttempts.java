import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.TaskCompletionEvent.Status;

/**
 * Tells the driver where and why attempts at tasks have failed. Hadoop's local runner only logs a task's exception, so
 * a task leaves a file. Of a task that was killed, only Hadoop knows.
 */
final class FailedAttempts {
  /** The property that names the folder of those files. */
  static final String FOLDER = "parlab.failures";
  /** Stands for the exit code where the native process is not to blame. */
  static final int NO_CODE = -1;
  private static final int EVENTS_AT_ONCE = 1000;

  private FailedAttempts() {}

  static void record(TaskAttemptContext task, int code, String cause) throws IOException {
    Configuration settings = task.getConfiguration();
    Path report = new Path(settings.get(FOLDER), task.getTaskAttemptID().toString());
    try (OutputStream file = report.getFileSystem(settings).create(report)) {
      file.write(describe(InetAddress.getLocalHost().getHostName(), code, cause).getBytes(StandardCharsets.UTF_8));
    }
  }

  /** For each, in order: a line `attempt` with its task, node and exit code, and the cause in lines `said`. */
  static void list(Job job, PrintWriter summary) throws IOException, InterruptedException {
    Map<TaskAttemptID, String> attempts = new TreeMap<>();
    Path folder = new Path(job.getConfiguration().get(FOLDER));
    FileSystem system = folder.getFileSystem(job.getConfiguration());
    for (FileStatus file : system.exists(folder) ? system.listStatus(folder) : new FileStatus[0]) {
      try (BufferedReader text =
          new BufferedReader(new InputStreamReader(system.open(file.getPath()), StandardCharsets.UTF_8))) {
        attempts.put(TaskAttemptID.forName(file.getPath().getName()), text.lines().collect(Collectors.joining("\n")));
      }
    }
    TaskCompletionEvent[] events;
    for (int seen = 0; (events = job.getTaskCompletionEvents(seen, EVENTS_AT_ONCE)).length > 0; seen += events.length) {
      for (TaskCompletionEvent event : events) {
        TaskAttemptID id = TaskAttemptID.forName(event.getTaskAttemptId().toString());
        boolean failed = event.getStatus() == Status.FAILED || event.getStatus() == Status.TIPFAILED;
        if (failed && attempts.getOrDefault(id, "").isEmpty()) {
          String node = event.getTaskTrackerHttp().replaceAll("^\\w+://|:\\d+$", "");
          String said = String.join("\n", job.getTaskDiagnostics(id)).trim();
          attempts.put(id, describe(node, NO_CODE, said.split("\n")[0]));
        }
      }
    }
    attempts.forEach((id, text) -> summary.println("attempt\t" + id.getTaskID() + "\t" + text));
  }

  private static String describe(String node, int code, String cause) {
    return node + "\t" + code + ("\n" + cause).replaceAll("\\R", "\nsaid\t");
  }
}
