<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>heapreel</groupId>
  <artifactId>forks</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <forkCount>2</forkCount>
    <reuseForks>false</reuseForks>
  </properties>
  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <!-- Debian's name for the JUnit 4 that it has. -->
      <version>4.x</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
  <!-- The test puts the profile from docs/reference/tests.md here. -->
  <profiles/>
</project>
