import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Prints a heap dump with a few records of each kind, which is a better seed than the megabytes of a real one. */
public final class SmallDump {
  private static final DataOutputStream out = new DataOutputStream(System.out);
  private static final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private static final DataOutputStream body = new DataOutputStream(bytes);
  private static int idSize;

  /** The argument is the size of an identifier: 4 or 8. */
  public static void main(String[] arguments) throws IOException {
    idSize = Integer.parseInt(arguments[0]);
    out.writeBytes("JAVA PROFILE 1.0.2\0");
    out.writeInt(idSize);
    out.writeLong(1_700_000_000_000L);
    String[] names = {"java/lang/Object", "java/lang/Class", "a/B$$Lambda$1+0x01", "[La/B;"};
    for (int i = 0; i < names.length; i++) {
      ids(i + 1);
      body.writeBytes(names[i]);
      endRecord(0x01);
      for (long id : new long[] {classId(i), i + 1}) {
        body.writeInt(i);
        ids(id);
      }
      endRecord(0x02);
    }
    for (int i = 0; i < names.length; i++) {
      entry(0x20, classId(i));
      ids(i == 0 ? 0 : classId(i - 1), 0, 0, 0, 0, 0);
      body.write(new byte[] {0, 0, 0, 4, 0, 0, 0, 1});
      ids(1);
      body.write(new byte[] {10, 0, 0, 0, 7, 0, 1});
      ids(2);
      body.write(2);
    }
    for (long address = 0x10000; address < 0x10200; address += 128) {
      entry(0x21, address);
      ids(classId(2));
      body.writeInt(idSize);
      ids(address + 24);
      entry(0x22, address + 24);
      body.writeInt(2);
      ids(classId(3), address, 0);
      entry(0x23, address + 48);
      body.writeInt(16);
      body.write(10);
      body.write(new byte[64]);
      body.write(0xFF);
      ids(address);
    }
    endRecord(0x1C);
    endRecord(0x2C);
    out.flush();
  }

  private static long classId(int index) {
    return 0x8000 + 128 * index;
  }

  private static void entry(int tag, long id) throws IOException {
    body.write(tag);
    ids(id);
    body.writeInt(1);
  }

  private static void ids(long... ids) throws IOException {
    for (long id : ids) {
      body.write(new byte[idSize - 4]);
      body.writeInt((int) id);
    }
  }

  private static void endRecord(int tag) throws IOException {
    out.write(tag);
    out.writeInt(0);
    out.writeInt(bytes.size());
    bytes.writeTo(out);
    bytes.reset();
  }
}
