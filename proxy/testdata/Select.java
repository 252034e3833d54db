import java.net.*;
import java.util.Scanner;

/** Prints the properties named as arguments, then the JDK's choice for each line of URL, tab, nonProxyHosts. */
public class Select {
    public static void main(String[] names) {
        for (String name : names) {
            System.out.println(System.getProperty(name));
        }
        for (Scanner in = new Scanner(System.in); in.hasNextLine(); ) {
            String[] fields = in.nextLine().split("\t", -1);
            if (fields.length > 1) {
                System.setProperty("http.nonProxyHosts", fields[1]);
            }
            Proxy choice = ProxySelector.getDefault().select(URI.create(fields[0])).get(0);
            System.out.println(choice.type() == Proxy.Type.DIRECT ? "direct" : "proxy");
        }
    }
}
