import com.sun.jdi.Bootstrap;
import com.sun.jdi.ClassType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequestManager;
import java.util.Map;

/**
 * Attaches to Retransformer on a loopback port. At each breakpoint it stops all threads, walks the heap and sets a
 * field.
 */
public class Debugger {
  static VirtualMachine attach(String port) throws Exception {
    for (AttachingConnector connector : Bootstrap.virtualMachineManager().attachingConnectors()) {
      if (connector.transport().name().equals("dt_socket")) {
        Map<String, Connector.Argument> settings = connector.defaultArguments();
        settings.get("hostname").setValue("127.0.0.1");
        settings.get("port").setValue(port);
        return connector.attach(settings);
      }
    }
    throw new IllegalStateException("no socket transport");
  }

  public static void main(String[] arguments) throws Exception {
    VirtualMachine vm = attach(arguments[0]);
    EventRequestManager requests = vm.eventRequestManager();
    ClassPrepareRequest loading = requests.createClassPrepareRequest();
    loading.addClassFilter("Churn");
    loading.enable();
    ClassType program = null;
    for (int stops = 0;;) {
      EventSet events = vm.eventQueue().remove();
      for (Event event : events) {
        if (event instanceof ClassPrepareEvent && program == null) {
          program = (ClassType) vm.classesByName("Retransformer").get(0);
          requests.createBreakpointRequest(program.methodsByName("breakHere").get(0).location()).enable();
        } else if (event instanceof BreakpointEvent) {
          stops += program.instances(0).size();
          program.setValue(program.fieldByName("debuggerSays"), vm.mirrorOf(stops));
        } else if (event instanceof VMDisconnectEvent) {
          return;
        }
      }
      try {
        events.resume();
      } catch (com.sun.jdi.VMDisconnectedException exited) {
        return;
      }
    }
  }
}
