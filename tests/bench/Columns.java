import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;

/** Prints the median milliseconds of getColumns. Takes a URL, a table pattern and a count. */
final class Columns {
  public static void main(String[] arguments) throws SQLException {
    double[] times = new double[Integer.parseInt(arguments[2])];
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      DatabaseMetaData metadata = connection.getMetaData();
      for (int i = 0; i < times.length; i++) {
        long start = System.nanoTime();
        try (ResultSet rows = metadata.getColumns(null, "public", arguments[1], "%")) {
          if (!rows.next()) throw new SQLException("no columns were found");
        }
        times[i] = (System.nanoTime() - start) / 1e6;
      }
    }
    Arrays.sort(times);
    System.out.println(times[times.length / 2]);
  }
}
