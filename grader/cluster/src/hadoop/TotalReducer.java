import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapreduce.Reducer;

/** Totals one bin of the histogram over all tasks. */
public final class TotalReducer extends Reducer<IntWritable, LongWritable, IntWritable, LongWritable> {
  @Override
  protected void reduce(IntWritable bin, Iterable<LongWritable> counts, Context context)
      throws IOException, InterruptedException {
    long total = 0;
    for (LongWritable count : counts) {
      total += count.get();
    }
    context.write(bin, new LongWritable(total));
  }
}
