<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId>
  <artifactId>hfsa</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>de.m3y.hadoop.hdfs.hfsa</groupId><artifactId>hfsa-lib</artifactId><version>1.3.10</version></dependency>
  </dependencies>
</project>
